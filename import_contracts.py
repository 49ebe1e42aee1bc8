"""An import-linter contract: only a public package itself may import its private modules."""

from importlinter import Contract, ContractCheck, output


def _owner(module):
    return module.split(".")[:2]


class PrivateModules(Contract):
    def check(self, graph, verbose):
        private = [
            module
            for module in graph.find_descendants("statmine")
            if module.count(".") > 1 and not module.startswith("statmine._")
        ]
        trespasses = sorted(
            f"{importer} -> {module}"
            for module in private
            for importer in graph.find_modules_that_directly_import(module)
            if _owner(importer) != _owner(module)
        )
        return ContractCheck(kept=not trespasses, metadata={"trespasses": trespasses})

    def render_broken_contract(self, check):
        for trespass in check.metadata["trespasses"]:
            output.print_error(trespass)
