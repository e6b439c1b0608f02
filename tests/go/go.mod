module tests

go 1.19

require tensorweir v0.0.0

replace tensorweir => ../../client/go
