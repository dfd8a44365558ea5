package fold

// SetFuseTerms chooses between one pass for the usual terms and a pass for each.
func SetFuseTerms(fuse bool) { fuseTerms = fuse }
