tosca_definitions_version: tosca_2_0

profile: NAME:VERSION

description: The implementations of CONTRACT for PROCESSOR.

metadata:
  toscapkg.processor: "PROCESSOR"

imports:
- profile: CONTRACT
