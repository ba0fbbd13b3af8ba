from eitherway._cli import main

main()
