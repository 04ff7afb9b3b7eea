load_from:
  - python_module:
      module_name: aki_dag.definitions
      location_name: aki_dag
