GENERATORS = {}


def generates(operators, weight=1):
    """Registers a function for the operators of these names. `weight` multiplies their cases."""

    def register(generate):
        GENERATORS.update(dict.fromkeys(operators.split(), (generate, weight)))
        return generate

    return register
