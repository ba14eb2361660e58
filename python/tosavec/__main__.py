from _tosavec_command import main

main()
