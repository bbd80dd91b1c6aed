# What every processor's code must do. `toscapkg test` runs these.
functions:
  slug:
  - {arguments: ["Hello, World"], result: hello-world}
  - {arguments: ["  Top 10 -- of 2024!"], result: top-10-of-2024}
  - {arguments: ["Crème brûlée"], result: cr-me-br-l-e}
  - {arguments: [""], fails: true}
  clamp:
  - {arguments: [2, [1, 3]], result: 2}
  - {arguments: [7, [1, 3]], result: 3}
  - {arguments: [2, [3, 1]], fails: true}
  - {arguments: [-0.5, [0.0, 1.0]], result: 0.0}
  - {arguments: [0.5, [1.0]], fails: true}

data_types:
  Slug:
    valid: [hello-world, "2024"]
    invalid: ["", Hello, a--b]
