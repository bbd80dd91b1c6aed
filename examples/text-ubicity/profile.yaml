tosca_definitions_version: tosca_2_0

profile: com.example.text.ubicity:1.0

description: Python implementations of com.example.text.

metadata:
  toscapkg.processor: ubicity

imports:
- profile: com.example.text:1.0

artifact_types:
  Python:
    mime_type: text/x-python
    file_ext: [py]

implementations:
  functions:
    slug:
      implementation: &functions
        primary: {type: Python, file: scripts/functions.py}
    clamp:
      implementation: *functions

  node_types:
    Page:
      interfaces:
        Standard:
          operations:
            create:
              implementation:
                primary: {type: Python, file: scripts/page.py}
            delete:
              implementation:
                primary: {type: Python, file: scripts/remove_page.py}
