from onepix_core.cli.main import main

main()
