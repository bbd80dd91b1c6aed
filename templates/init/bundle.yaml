tosca_definitions_version: tosca_2_0

profile: NAME:VERSION

description: The implementations of CONTRACT for PROCESSOR.

metadata:
  toscapkg.processor: "PROCESSOR"

imports:
- profile: CONTRACT

# Replace this by the artifact type that your processor runs. If the processor has that type built
# in, list it in the metadata, under `toscapkg.provided`.
artifact_types:
  BundleScript:
    mime_type: application/x-sh
    file_ext: [sh]

# Each file below fails until it is written. For what the processor does by itself, write
# `implementation: builtin://NAME`.
