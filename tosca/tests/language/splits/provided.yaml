tosca_definitions_version: tosca_2_0
profile: shop:1.0
# The import of what the processor provides moves to the bundle.
imports:
- {profile: acme, namespace: acme}
- types.yaml
functions:
  slug:
    signatures:
    - implementation:
        primary: {type: acme:Plugin, file: text.so}
#--- types.yaml
tosca_definitions_version: tosca_2_0
#--- text.so
