# DYMatch alone, from scratch, as in its paper's CIFAR-10 and SVHN tables at 4 labels per class.
# CIFAR-100 uses wrn-28-8, and STL-10 wrn-37-2 at size 96. With more labels, loss_weight is 2.
look: {model: null}
dymatch:
  network: wrn-28-2
  size: 32
  blocks: null
  steps: 1048576
  labelled: 64
  unlabelled: 448
  optimizer: sgd
  lr: 0.02
  flip: true
  loss_weight: 3
  guidance: {start: 0, end: 0}
  blend: 1
