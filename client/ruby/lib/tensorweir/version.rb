# frozen_string_literal: true

module Tensorweir
  VERSION = '0.1.0'
end
