tosca_definitions_version: tosca_2_0
profile: com.top:1.0
# In a flat file, the root's names win.
imports:
- {profile: 'com.base:1.0', namespace: b}
node_types:
  Store: {derived_from: b:Store}
  Other: {derived_from: b:Till}
#--- com.base:1.0/main.yaml
tosca_definitions_version: tosca_2_0
profile: com.base:1.0
node_types:
  Store: {}
  Till: {}
