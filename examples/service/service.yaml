tosca_definitions_version: tosca_2_0

description: A blog with one post and one plain page.

imports:
- profile: com.example.text:1.0
  namespace: text
- profile: com.example.blog:1.0
  namespace: blog

service_template:
  inputs:
    columns:
      type: integer
      default: 2

  node_templates:
    journal:
      type: blog:Blog

    about:
      type: text:Page
      properties:
        title: About
        path: about
      requirements:
      - site: journal

    first_post:
      type: blog:Post
      properties:
        title: Hello, World
        path: {$text:slug: ["Hello, World"]}
        columns: {$text:clamp: [{$get_input: columns}, [1, 3]]}
        author:
          name: The editors
      requirements:
      - site: journal
