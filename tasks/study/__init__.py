"""What each rule that rests on prices alone has been worth, over the stored bars."""
