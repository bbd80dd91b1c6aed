tosca_definitions_version: tosca_2_0
profile: shop:1.0
functions:
  root:
    signatures:
    - {name: small, arguments: [float], implementation: a.py}
    - {arguments: [float], implementation: b.py}
#--- a.py
a.py
#--- b.py
b.py
