from aki_dag.cli import main

main()
