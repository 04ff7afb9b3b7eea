"""The numbers and options of KDIGO staging."""

from aki_dag.parameters import Parameters


class KdigoParameters(Parameters):
    pass
