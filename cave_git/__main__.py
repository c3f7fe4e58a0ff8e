from cave_git.cli import main

main()
