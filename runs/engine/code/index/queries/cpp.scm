(function_definition
  declarator: [
    (function_declarator
      declarator: [(field_identifier) @name (qualified_identifier scope: (_) @owner name: (_) @name)])
    (_ (function_declarator
      declarator: [(field_identifier) @name (qualified_identifier scope: (_) @owner name: (_) @name)]))
  ]) @function
(class_specifier name: (type_identifier) @name body: (_)) @class
(raw_string_literal) @inert
