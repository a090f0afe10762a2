(method_declaration name: (_) @name body: (_)) @function
(constructor_declaration name: (_) @name) @function
(local_function_statement name: (_) @name) @function
(class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @class
(struct_declaration name: (_) @name) @class
(record_declaration name: (_) @name) @class
(enum_declaration name: (_) @name) @class
(field_declaration
  (modifier) @_modifier
  (variable_declaration (variable_declarator name: (_) @name))
  (#any-of? @_modifier "const" "static")) @variable
(invocation_expression
  arguments: (argument_list
    . (argument (string_literal))
    (argument (lambda_expression) @function))) @registration

(parameter name: (_) @local)
(variable_declarator name: (_) @local)

[(comment) (string_literal) (verbatim_string_literal) (string_content) (using_directive)] @inert
(method_declaration name: (_) @inert)
(property_declaration name: (_) @inert)
