tosca_definitions_version: tosca_2_0

profile: com.example.text.puccini:1.0

description: >-
  The functions of com.example.text, as a Floria plugin. The operations of `Page` are bound so that
  templates link, but they fail when called: Floria 0.0.5 gives a plugin no files.

metadata:
  toscapkg.processor: puccini
  # The artifact type of a Wasm plug-in, which Puccini has built in.
  toscapkg.provided: [_Plugin]

imports:
- profile: com.example.text:1.0

implementations:
  functions:
    slug:
      implementation: &plugin
        primary:
          type: _Plugin
          file: text.wasm
          properties: {floria-prefix: text}
    clamp:
      signatures:
        (integer, list<integer>): {implementation: *plugin}
        (float, list<float>): {implementation: *plugin}

  node_types:
    Page:
      interfaces:
        Standard:
          operations:
            create: {implementation: *plugin}
            delete: {implementation: *plugin}
