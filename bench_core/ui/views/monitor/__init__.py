"""The Monitor page: is the system in production getting worse?"""
