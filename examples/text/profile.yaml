tosca_definitions_version: tosca_2_0

profile: com.example.text:1.0

description: Types and functions for a static website that is made of text pages.

metadata:
  # A link fails for a processor that leaves one of these without an implementation.
  toscapkg.unbound:
  - node_types/Page/interfaces/Standard/operations/create
  - node_types/Page/interfaces/Standard/operations/delete

data_types:
  Slug:
    description: A part of a URL, in lower-case words that are joined by hyphens.
    derived_from: string
    validation: {$matches: [$value, "^[a-z0-9]+(-[a-z0-9]+)*$"]}

  Author:
    description: Whom a page is credited to.
    properties:
      name:
        type: string
      email:
        type: string
        required: false

capability_types:
  Folder:
    description: Room for pages.

relationship_types:
  PublishedOn:
    description: A page is part of its site, and goes when the site does.
    metadata:
      relationship_kind: containment
    valid_capability_types: [Folder]

interface_types:
  Standard:
    description: The life cycle of a page.
    operations:
      create:
        description: Brings the node into being.
        inputs:
          root: {type: string}
          path: {type: Slug}
          title: {type: string}
          body: {type: string}
        outputs:
          file: {type: string}
      delete:
        description: Removes the node.
        inputs:
          file: {type: string}

node_types:
  Site:
    description: A folder that a web server serves.
    properties:
      root:
        description: The folder's path.
        type: string
        default: /var/www/html
    capabilities:
      pages:
        type: Folder

  Page:
    description: One page of a site.
    properties:
      title:
        description: The heading, which is also shown in the browser's tab.
        type: string
      path:
        description: The page's address within its site.
        type: Slug
      body:
        description: The text under the heading.
        type: string
        default: ""
      columns:
        description: How many columns the text is set in.
        type: integer
        default: 1
    attributes:
      file:
        description: Where the page was written.
        type: string
    requirements:
    - site:
        description: The site that the page is part of.
        capability: Folder
        node: Site
        relationship: PublishedOn
    interfaces:
      Standard:
        type: Standard
        operations:
          create:
            description: Writes the page's file.
            inputs:
              root: {type: string, value: {$get_property: [SELF, RELATIONSHIP, site, TARGET, root]}}
              path: {type: Slug, value: {$get_property: [SELF, path]}}
              title: {type: string, value: {$get_property: [SELF, title]}}
              body: {type: string, value: {$get_property: [SELF, body]}}
            outputs:
              file: {type: string, mapping: [SELF, file]}
          delete:
            description: Removes the page's file.
            inputs:
              file: {type: string, value: {$get_attribute: [SELF, file]}}

functions:
  slug:
    description: >-
      Makes a slug of a text's ASCII letters and digits, so that "Hello, World" gives "hello-world".
      It fails if there are none.
    signatures:
    - arguments: [string]
      result: Slug

  clamp:
    description: Gives the number nearest to the first argument within the range that the second gives.
    signatures:
    - arguments:
      - integer
      - {type: list, entry_schema: integer}
      result: integer
    - arguments:
      - float
      - {type: list, entry_schema: float}
      result: float
