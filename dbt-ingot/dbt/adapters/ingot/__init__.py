from dbt.adapters.base import AdapterPlugin
from dbt.adapters.ingot.connections import IngotCredentials
from dbt.adapters.ingot.impl import IngotAdapter
from dbt.include import ingot

Plugin = AdapterPlugin(adapter=IngotAdapter, credentials=IngotCredentials, include_path=ingot.PACKAGE_PATH)
