"""`python -m awsim_py`."""

from awsim_py.cli.main import main

main()
