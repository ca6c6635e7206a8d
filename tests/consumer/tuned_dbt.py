"""dbt's own command line, with the patches that tests/warehouse/test_dbt_tuning.py holds to it."""

from evalmart.warehouses.dbt.tuning import tune_process

if __name__ == "__main__":
    tune_process()
    from dbt.cli.main import cli

    cli(prog_name="dbt")
