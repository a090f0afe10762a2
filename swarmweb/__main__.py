from swarmweb.cli import main

main()
