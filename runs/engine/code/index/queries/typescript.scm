(abstract_class_declaration name: (_) @name) @class
(enum_declaration name: (_) @name) @class
(public_field_definition name: (_) @name value: [(arrow_function) (function_expression)] @function)
(required_parameter pattern: (identifier) @local)
(optional_parameter pattern: (identifier) @local)
(import_require_clause (identifier) @alias source: (string (string_fragment) @module))
[(interface_body) (object_type) (function_signature)] @inert
