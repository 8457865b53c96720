from remembrancer.cli import main

main()
