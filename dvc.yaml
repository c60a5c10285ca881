# Each stage writes data/<stage>/. docs/artifacts.md describes the files.
stages:
  fingerprint: # checks params.yaml, keeps the labels safe, and hashes each stage's code and the files that params name
    cmd: fewlabel stage fingerprint
    always_changed: true
    outs: [data/fingerprint]
  ingest:
    cmd: fewlabel stage ingest
    params: [ingest]
    deps: [data/fingerprint/ingest.json]
    outs: [data/ingest]
  labels:
    cmd: fewlabel stage labels
    params: [labels, seed, ingest.images, cluster]
    deps: [data/fingerprint/labels.json, data/ingest]
    outs: [data/labels]
  extract:
    cmd: fewlabel stage extract
    params: [extract, backbone]
    deps: [data/fingerprint/extract.json, data/ingest/pool.safetensors, data/ingest/test.safetensors, data/ingest/scale.json]
    outs: [data/extract]
  cluster:
    cmd: fewlabel stage cluster
    deps: [data/fingerprint/cluster.json, data/labels/cluster_count.json, data/extract/pool]
    outs: [data/cluster]
  subset:
    cmd: fewlabel stage subset
    params: [subset, k]
    deps: [data/fingerprint/subset.json, data/cluster/clusters.safetensors]
    outs: [data/subset]
  look:
    cmd: fewlabel stage look
    params: [look, labels.classes, k, seed]
    deps:
      - data/fingerprint/look.json
      - data/ingest/pool.safetensors
      - data/labels/given.npy
      - data/labels/classes.json
      - data/extract/pool
      - data/cluster/clusters.safetensors
      - data/cluster/styles.safetensors
      - data/cluster/neighbours.npy
      - data/subset/subset.safetensors
    outs: [data/look]
  dam:
    cmd: fewlabel stage dam
    params: [dam, dymatch.flip, seed]
    deps:
      - data/fingerprint/dam.json
      - data/ingest/pool.safetensors
      - data/extract/pool
      - data/extract/backbone
      - data/cluster/clusters.safetensors
      - data/cluster/styles.safetensors
      - data/cluster/neighbours.npy
      - data/subset/subset.safetensors
      - data/look
    outs: [data/dam]
  match:
    cmd: fewlabel stage match
    params: [match, dymatch.flip, seed]
    deps:
      - data/fingerprint/match.json
      - data/ingest/pool.safetensors
      - data/labels/given.npy
      - data/extract/pool
      - data/extract/backbone
      - data/cluster/neighbours.npy
      - data/subset/subset.safetensors
      - data/look/names.safetensors
      - data/dam/adaptor.safetensors
      - data/dam/embedding.npy
      - data/dam/pseudo_labels.safetensors
    outs: [data/match]
  dymatch:
    cmd: fewlabel stage dymatch
    params: [dymatch, look, seed]
    deps:
      - data/fingerprint/dymatch.json
      - data/ingest/pool.safetensors
      - data/labels/classes.json
      - data/extract/backbone
      - data/look/names.safetensors
      - data/dam/adaptor.safetensors
      - data/dam/embedding.npy
      - data/dam/pseudo_labels.safetensors
      - data/match/head.safetensors
      - data/match/matched.safetensors
    outs: [data/dymatch]
  report:
    cmd: fewlabel stage report
    params: [report, k]
    deps:
      - data/fingerprint/report.json
      - data/ingest
      - data/labels
      - data/extract
      - data/cluster
      - data/subset
      - data/look
      - data/dam
      - data/match
      - data/dymatch
    outs: [data/report]
  summary: # prints the result and the next step
    cmd: fewlabel stage summary
    always_changed: true
    deps: [data/report/summary.txt]

metrics:
  - data/report/metrics.json
plots:
  - data/report/plots
