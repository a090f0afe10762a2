(method_declaration name: (_) @name body: (_)) @function
(constructor_declaration name: (_) @name) @function
(class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @class
(enum_declaration name: (_) @name) @class
(record_declaration name: (_) @name) @class
(annotation_type_declaration name: (_) @name) @class
(field_declaration (modifiers "static") declarator: (variable_declarator name: (_) @name)) @variable
(method_invocation
  arguments: (argument_list . (string_literal) (lambda_expression) @function)) @registration

(formal_parameter name: (_) @local)
(variable_declarator name: (_) @local)

(import_declaration (scoped_identifier scope: (_) @module name: (_) @item) .)
(import_declaration (scoped_identifier) @everything (asterisk))

[(line_comment) (block_comment) (string_literal) (import_declaration) (package_declaration)] @inert
(method_declaration name: (_) @inert)
