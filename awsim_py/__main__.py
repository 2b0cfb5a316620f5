"""`python -m awsim_py`."""

from awsim_py.cli.entry import main

main()
