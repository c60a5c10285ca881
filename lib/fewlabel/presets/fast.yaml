# No second model and no fine-tuning: DYMatch trains a small head on the cached features.
look: {model: null}
dymatch: {network: features, steps: 200, labelled: 32, unlabelled: 224, lr: 3.0e-4}
