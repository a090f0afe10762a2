(field_definition property: (_) @name value: [(arrow_function) (function_expression)] @function)
(formal_parameters (identifier) @local)
(assignment_pattern left: (identifier) @local)
