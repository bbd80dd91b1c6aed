tosca_definitions_version: tosca_2_0
profile: shop:1.0
# Signatures that only their position tells apart are refused.
functions:
  root:
    signatures:
    - {arguments: [float], implementation: a.py}
    - {arguments: [float], implementation: b.py}
#--- a.py
a.py
#--- b.py
b.py
