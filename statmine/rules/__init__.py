"""Frequent itemsets and association rules, as in R's arules."""

from statmine.rules._apriori import apriori
from statmine.rules._result import Itemsets, Rules
from statmine.rules._transactions import Transactions, transactions

__all__ = ["Itemsets", "Rules", "Transactions", "apriori", "transactions"]
