from cudacheck.wrapper import main

main()
