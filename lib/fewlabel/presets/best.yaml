# For a GPU: the whole backbone is fine-tuned at full size, and answers alone.
dymatch: {size: 224, blocks: null, steps: 2000, labelled: 16, unlabelled: 112, lr: 2.0e-5, blend: 1}
