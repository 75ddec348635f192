from siting.cli.app import main

main()
