"""Every tuned number of the default method, each with its reason. docs/method.md gives the equations."""

# The embedding
CENTRE_PULL = 3.0
"""Over the number of classes, how far the origin moves from the pool's mean to between the classes.

With few classes, a large one can hold the pool's mean, and so have no direction.
"""
OBJECT_PRIOR = 3.0
"""The log odds of the backbone's own output over an inner view, before any label is seen."""
OBJECT_SHARE = 0.8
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
REACH, STEPS = 0.85, 4
"""How much of a smoothed vector comes from the neighbours, and from how many hops away."""

# The prior
TRUST_WITHOUT_EVIDENCE = 0.9
"""With single labels nothing can be compared, and neighbours usually do share a class."""
RIDGE_PENALTY = 0.2
"""Of every ridge regression, on vectors of unit length."""
PRIOR_SHARPNESS = 1.5
"""The spread of the prior's logits."""
ENOUGH_LABELS = 4
"""Per class. With fewer, the prior is softer and class sizes are less sure, as the square root of the count."""
SIZE_NOISE = 0.27
"""The error in the log of a class's counted size. Differences within it are taken for chance."""

# Matching
SHARPNESS = 10.0
"""The logit that the classifier gives to a class's typical member."""
NORM = 0.75
ANCHOR, ANCHOR_WITHOUT_TRUST = 0.5, 3.0
"""The prior's weight. Rounds drift to the pool's strongest split, which without trust is not the classes."""
LOGISTIC_PENALTY = 0.02
"""Of the logistic probe."""
PROBE_LABELS = 10
"""The labels per class at which the logistic probe gets a weight of 1."""

# Unknown images
LIKENESS_RANGE = (0.2, 0.6)
"""The bounds on the likeness below which an image is unknown. A class's typical member scores 1."""
LIKENESS_SPREADS = 5.0
"""How far below the typical likeness that bar is, in distances from the median to the upper quartile."""
LIKENESS_GUARD = 0.8

# Suggestions
COVER_LABELS, LEAST_COVER = 8, 0.2
"""The share of picks that cover the pool falls to 0 at so many labels per class, but never below the least."""
