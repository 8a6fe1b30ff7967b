from mobility.commands.main import main

main()
