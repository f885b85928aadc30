"""One small file per command: parse, call the public function, print."""
