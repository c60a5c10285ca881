# Every key is explained in docs/parameters.md. Try one with: dvc exp run -S k=500
k: 50 # images kept nearest each cluster's centre; the second look grows with it
seed: 0
backbone: vit_small_patch14_dinov2.lvd142m # any timm model, such as resnet152

ingest:
  images: digits # a folder, a parquet or NumPy file; or digits, cifar10, cifar100, svhn, stl10
  test: null # a tree of class folders
  folders: auto # which folder names the class: top, leaf, none, metadata or auto
  size: 224 # the largest side stored, in pixels
labels:
  sheet: null # path,label rows; null takes the labels from class folders
  classes: null # a list of names, or a description for each name; null takes them from the labels
  per_class: auto # keep this many per class and hide the rest; auto: 4 of a built-in set, else all
extract:
  weights: null # a local weights file for the backbone
  size: auto # the backbone's input, in pixels
  views: true # also describe texture, middle, layout and style, from the inner layers
  int8: auto # integer arithmetic on a CPU; auto: for the default backbone
  torchrun: null # such as "--nproc-per-node=gpu"
cluster:
  count: auto # a number, auto (many small clusters) or classes (one per class)
subset:
  split: random # into source and target: random or circle
look:
  model: google/siglip-base-patch16-224 # sees some images and reads the classes' names; null for none
dam:
  method: domains # domains, adversarial (LiDAM's) or none
  training: {network: features, steps: 500, lr: 0.01} # for adversarial
match:
  method: graph # graph, lidam or probe
  rounds: 8
  training: {network: features, steps: 300, lr: 0.01} # for lidam's classifier D
dymatch:
  network: backbone # features, backbone, a timm model, or a Wide ResNet such as wrn-28-2
  size: 112 # its input, in pixels
  blocks: 6 # the top blocks to train; null trains everything
  steps: auto # 80, or none if matching expects 90% right already
  labelled: 4 # images per step
  unlabelled: 24
  optimizer: adamw # adamw or sgd
  lr: 3.0e-5
  weight_decay: 0.001
  flip: false # mirror images; wrong for digits and text
  thresholds: dynamic # dynamic, fixed (FixMatch's) or none
  consistency: features # features, logits or none
  loss_weight: 2 # of the pseudo-label and consistency losses
  guidance: {start: 1, end: 0.7} # the matched labels' share of the targets
  blend: 0.35 # the trained network's largest share of the final answer
  torchrun: null
report:
  truth: null # a sheet of true labels for the pool, used only for scoring
  check: null # the sheet of a check; `fewlabel check` sets it
  error: 0.05 # the share of wrong labels that you can accept
