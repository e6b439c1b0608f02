AllCops:
  TargetRubyVersion: 3.1
  NewCops: enable
  SuggestExtensions: false
  Exclude: [client/ruby/lib/tensorweir/graph/ops.rb]  # It is generated.

Style/HashSyntax: {EnforcedShorthandSyntax: either}
Style/FormatStringToken: {Enabled: false}
Lint/AmbiguousOperatorPrecedence: {Enabled: false}
Style/Documentation: {Exclude: ["tests/**/*"]}

# These would rewrite a comparison of tensors into methods that only numbers have.
Style/NumericPredicate: {Enabled: false}
Style/YodaCondition: {Enabled: false}

# The gem keeps tensor_stream's names, and a function has a keyword for each setting of its op.
Naming/AccessorMethodName: {Enabled: false}
Naming/MethodParameterName: {AllowedNames: [id, op, to, xs, ys]}
Metrics/ParameterLists: {CountKeywordArgs: false}

Metrics/AbcSize: {Max: 35, Exclude: ["tests/**/*"]}
Metrics/MethodLength: {Max: 20}
Metrics/ClassLength: {Max: 160}
Metrics/CyclomaticComplexity: {Max: 10}
Metrics/PerceivedComplexity: {Max: 10}
