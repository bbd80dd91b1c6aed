tosca_definitions_version: tosca_2_0

profile: com.example.blog:1.0

description: A blog, built on the pages of com.example.text.

imports:
- profile: com.example.text:1.0
  namespace: text

capability_types:
  Citable:
    description: Something that a post can refer to.

relationship_types:
  RepliesTo:
    description: A post answers another. Either can be deleted without the other.
    metadata:
      relationship_kind: association
    valid_capability_types: [Citable]

node_types:
  Blog:
    description: A site whose pages are posts.
    derived_from: text:Site
    properties:
      root:
        default: /var/www/blog

  Post:
    description: A dated page with an author.
    derived_from: text:Page
    properties:
      author:
        description: Who wrote it.
        type: text:Author
      published:
        description: When it appears. A post with no date is a draft.
        type: timestamp
        required: false
      tags:
        description: The topics that it is listed under.
        type: list
        entry_schema: text:Slug
        required: false
    capabilities:
      source:
        type: Citable
    requirements:
    - site:
        capability: text:Folder
        node: Blog
        relationship: text:PublishedOn
    - reply_to:
        description: The posts that this one answers.
        capability: Citable
        node: Post
        relationship: RepliesTo
