# No fine-tuning: DYMatch trains a small head on the cached features.
dymatch: {network: features, steps: 200, labelled: 32, unlabelled: 224, lr: 3.0e-4}
