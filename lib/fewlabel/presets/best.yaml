# For a GPU: the whole backbone is fine-tuned at full size, and has the larger say.
dymatch:
  size: 224
  blocks: null
  steps: 1000
  labelled: 8
  unlabelled: 56
  lr: 1.0e-5
  guidance: {start: 1, end: 0}
  blend: 0.7
