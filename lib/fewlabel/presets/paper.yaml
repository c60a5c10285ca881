# LiDAM on ResNet-152 features, then DYMatch, each with its published settings.
k: 500
backbone: resnet152.tv_in1k # torchvision's first ImageNet weights; the bare names are timm's retrained ones
extract: {views: false}
cluster: {count: classes}
look: {model: null}
dam:
  method: adversarial
  training: {network: resnet50.tv_in1k, steps: 2000, lr: 0.001}
match:
  method: lidam
  training: {network: resnet50.tv_in1k, steps: 2000, lr: 0.001}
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
  guidance: {start: 1, end: 0}
  blend: 1
