"""Every tuned number of the default method, each with its reason. docs/method.md gives the equations."""

# The embedding
CENTRE_PULL = 5.0
"""Over the number of classes, how far the origin moves from the pool's mean to between the classes.

With few classes, a large one can hold the pool's mean, and so have no direction.
"""
OUTPUT_PRIOR = 3.0
"""The log odds of a model's own output over an inner view, before any label is seen."""
NOISES = (0.03, 0.1, 0.3, 1.0)
"""The label noises at which a marginal likelihood is tried."""
EVIDENCE_WEIGHT = 3.0
"""The classes' likelihoods are correlated, so together they count as those of at most this many."""
AGREEMENT_WEIGHT = 20.0
"""In choosing domains, five points of agreement count as much as one nat of likelihood."""
DOMAIN_PENALTY = 20.0
"""Over the squared number of classes: the fewer there are, the likelier that a style is one of them."""
WIDTH = 384
"""Of the embedding."""

# The graph
DEGREE = 10
"""Each image's neighbours."""
REACH, STEPS = 0.93, 8
"""How much of a smoothed vector comes from the neighbours, and from how many hops away."""

# The prior
TRUST_WITHOUT_EVIDENCE = 0.9
"""With single labels nothing can be compared, and neighbours usually do share a class."""
RIDGE_PENALTY = 0.2
"""Of the ridge classifiers, on vectors of unit length."""
PRIOR_SHARPNESS = 1.5
"""The spread of the prior's logits."""
ENOUGH_LABELS = 4
"""Per class. With fewer, the prior is softer and class sizes are less sure, as the square root of the count."""
HEAD_START, HEAD_START_UP_TO = 0.15, 16
"""A probe's scores for a class grow as about this power of its number of labels, and then level off."""
SIZE_NOISE = 0.27
"""The error in the log of a class's counted size. Differences within it are taken for chance."""
EVENNESS_POWER = 4
"""Free rounds count sizes better than the prior, unless one class dominates: then small ones grow at its cost."""

# Matching
SHARPNESS = 10.0
"""The logit that the classifier gives to a class's typical member."""
ANCHOR, ANCHOR_WITHOUT_TRUST = 0.8, 3.0
"""The prior's weight. Rounds drift to the pool's strongest split, which without trust is not the classes."""
LOGISTIC_PENALTY = 0.02
"""Of the logistic probe."""
PROBE_LABELS = 10
"""The labels per class at which the logistic probe gets a weight of 1."""

# Unknown images
MEMBER_LIKENESS = 0.6
"""Above this share of the median likeness, an image helps to define its class."""
LIKENESS_SPREADS = 4.5
"""How far below a typical member's likeness the bar is, in distances from the median to the upper quartile."""
LIKENESS_GUARD = 0.85
"""The bar is at most this share of the likeness of the least typical labelled images, which are surely known."""
KNOWN_BY_NAME = 0.25
"""Where the labels bear the names out, an image is known if it fits one better than this share of known images."""

# The second look
LOOKS, MOST_LOOKS = 0.32, 64
"""Per unit of `k`: times the square root of the pool's size, and at most. Doubt lies on borders, which grow slowly."""
TYPICAL_SHARE = 0.3
"""Of the looks. They teach the regression enough to tell which other images are in doubt."""
VIEW_PENALTY = 0.05
"""Of the regression that infers its view, per column."""
SURE_WITHOUT_LOOK = 8.0
"""The lead of its best logit at which a new image needs no second look."""
NAME_SHARPNESSES = (0, 0, 0.5, 1, 2, 3, 4, 6)
"""Equally likely before any label is seen. Names often mean nothing."""

# DYMatch
DYMATCH_STEPS, LITTLE_TO_GAIN = 80, 0.9
"""`dymatch.steps: auto` is about a minute on two cores, or none if at least this accuracy is expected already."""

# Suggestions
COVER_LABELS, LEAST_COVER = 8, 0.2
"""The share of picks that cover the pool falls to 0 at so many labels per class, but never below the least."""

# The expected accuracy. These change no label, and were fitted by maximum likelihood to jobs of known accuracy.
HALVES_CENTRE = (-0.82, 0.49, 0.6, -3.0, -1.9)
"""Its log odds, from 1, those of agreement and of raw confidence, chance, and the share of classes with one label."""
HALVES_VARIANCE = (0.12, 3.0)
"""From 1, and one over the number of labels."""
ONE_RUN_CENTRE = (-1.55, 1.8, -3.6)
"""With single labels: from 1, the log odds of coherence, and chance."""
HOPELESS_ODDS = 0.5
"""That the labels say nothing about the other images, before any is hidden."""
HIDDEN_BLUR = 0.75
"""In log odds. Hidden labels are no random sample, and a run without them is not the final one."""
WRONG_LABELS = 0.02
"""The share of given labels that are taken to be slips."""
CLOSE_PAIRS_AVOIDED = 0.7
"""The share of the pool's closest pairs that lie within a class, if the classes are easy."""
SUSPECT_ODDS = 0.11
"""A label is suspect below these odds against the likeliest class. About 2.5% of right labels are."""
