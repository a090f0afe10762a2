(method name: (_) @name) @function
(singleton_method name: (_) @name) @function
(class name: [(constant) @name (scope_resolution name: (_) @name)]) @class
(module name: [(constant) @name (scope_resolution name: (_) @name)]) @class
(assignment left: (constant) @name) @variable
(call arguments: (argument_list . (string)) block: (_) @function) @registration

(method_parameters (identifier) @local)
(block_parameters (identifier) @local)
(optional_parameter name: (_) @local)
(keyword_parameter name: (_) @local)
(assignment left: (identifier) @local)

(call
  method: (identifier) @_require
  arguments: (argument_list (string (string_content) @everything))
  (#match? @_require "^require(_relative)?$"))

[(comment) (string_content) (heredoc_content) (hash_key_symbol) (instance_variable)] @inert
(element_reference (simple_symbol) @inert)
